export { importAgent, sourcesIn, type Imported } from './import.ts';
export { coderFor, startersFor } from './starters.ts';
export { surveyProject } from './survey.ts';
