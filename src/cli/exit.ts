/** Once all is printed. An SDK that was given up on can hold a connection open for minutes. */
export const exitSoon = (): void => void setTimeout(() => process.exit(), 100).unref();
