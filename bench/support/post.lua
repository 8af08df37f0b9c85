-- For wrk. Its arguments are a JSON body and then tokens, which it uses in turn. The last line of output is JSON.

local requests, sent, threads = {}, 0, {}
accepted, refused = 0, 0

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  for index = 2, #args do
    local headers = { ["Authorization"] = "Bearer " .. args[index], ["Content-Type"] = "application/json" }
    table.insert(requests, wrk.format("POST", nil, headers, args[1]))
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function response(status)
  if status == 200 then accepted = accepted + 1 else refused = refused + 1 end
end

function done(summary)
  local errors = summary.errors
  local failed = threads[1]:get("refused") + errors.connect + errors.read + errors.write + errors.timeout
  print(string.format('{"accepted":%d,"failed":%d,"seconds":%f}', threads[1]:get("accepted"), failed, summary.duration / 1e6))
end
