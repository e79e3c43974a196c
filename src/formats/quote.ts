/** One word for bash, dash and zsh, whatever the text holds. */
export const shellQuoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

export const fishQuoted = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;

/** The same, with quotes only where they are needed. */
export const shellWord = (text: string): string => (/^[\w@%+:,./-]+$/.test(text) ? text : shellQuoted(text));
