export { defineTool, type Tool, type ToolOptions } from './tool.ts';
