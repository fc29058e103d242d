/** On every answer of the API. */
export const API_HEADERS = { "x-content-type-options": "nosniff", "cache-control": "no-store" };
