import { answerWith } from "../answer-request.ts";

export default answerWith("denied");
