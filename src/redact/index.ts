export { compilePatterns } from './forms.js';
export { Matcher } from './matcher.js';
export { Redactor } from './redactor.js';
