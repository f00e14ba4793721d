// Test files share workers and so modules. An `afterAll` in a helper module would run for the first file alone.
const closers: (() => Promise<unknown>)[] = [];

/** Something costly that the tests of one file share. It opens when the first of them asks, and closes after the last. */
export function perFile<T extends { close(): Promise<unknown> }>(open: () => Promise<T>): () => Promise<T> {
  let opening: Promise<T> | undefined;
  closers.push(async () => {
    const opened = opening;
    opening = undefined;
    // The test that asked has already reported a failure to open.
    await (await opened?.catch(() => undefined))?.close();
  });
  return () => {
    opening ??= open();
    return opening;
  };
}

export async function closePerFile(): Promise<void> {
  await Promise.all(closers.map((close) => close()));
}
