import JSZip from "jszip";

/** Downloads a bundle, and gives its bytes, its zip and readers of the files in it. */
export async function fetchBundle(api, input) {
  const response = await api.downloadBundle(input);
  const bytes = await response.bytes();
  const zip = await JSZip.loadAsync(bytes, { checkCRC32: true });
  const text = (name) => zip.file(name).async("string");
  return {
    headers: response.headers,
    bytes,
    zip,
    text,
    json: async (name) => JSON.parse(await text(name)),
  };
}
