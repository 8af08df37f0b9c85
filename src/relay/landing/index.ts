export { landingCommandEnds } from "./command-ends.ts";
export { gateLane, requeueSubmission } from "./queue.ts";
export { cancelSubmission, findSubmission, submit, type Terms } from "./submissions.ts";
