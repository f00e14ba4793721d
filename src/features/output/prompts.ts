export const outputPrompts = {
  group: { name: 'output', summary: 'read long output' },
  read: 'Read a page of an output file that a result or notice named. offset is in bytes; a negative one counts from the end.',
  spilled: (preview: string, bytes: number, path: string | undefined): string =>
    `${preview}\n\n[Cut from ${bytes} bytes. ${path ? `For the rest: read_output ${JSON.stringify({ path })}` : 'The rest could not be saved.'}]`,
  page: (text: string, start: number, end: number, size: number): string =>
    `${text}\n\n[Bytes ${start} to ${end} of ${size}. ${end < size ? `Go on with offset ${end}.` : 'That is the end so far.'}]`,
  unknown: 'There is no such output here. Give a path exactly as a result or notice gave it.',
  gone: 'That output has not been written yet, or has been deleted.',
  denied: 'Refused: the config forbids the tool that made this output.',
};
