export const redactInside = (_json: string): never => {
  throw new Error();
};
