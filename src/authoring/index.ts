export { importAgent, sourcesIn, type Imported } from './import.ts';
export { startersFor } from './starters.ts';
export { surveyProject } from './survey.ts';
