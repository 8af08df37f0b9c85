export const languages = ["en"];
