// How much a request may hold. The page reads these too, so nothing here may need Node.

/** The files of one message, together. */
export const uploadLimit = { files: 10, megabytes: 20 };

export const maxBodyBytes = 256 * 1024;

/** Base64 takes four bytes for every three. */
export const maxUploadBodyBytes = Math.ceil((uploadLimit.megabytes * 4) / 3) * 2 ** 20;
