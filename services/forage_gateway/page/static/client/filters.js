// Builds filter expressions. Fields and values are always quoted, so no text can change their meaning.

const quoted = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;

export const equals = (field, value) => `${quoted(field)} = ${quoted(value)}`;
export const exists = (field) => `${quoted(field)} EXISTS`;
export const missing = (field) => `${quoted(field)} NOT EXISTS`;
export const allOf = (filters) => filters.filter(Boolean).join(" AND ") || undefined;
