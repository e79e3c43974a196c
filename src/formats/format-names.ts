export const OUTPUT_FORMATS = ['shell', 'fish', 'dotenv', 'docker', 'json', 'yaml', 'k8s-secret', 'github'] as const;

export type OutputFormat = (typeof OUTPUT_FORMATS)[number];
