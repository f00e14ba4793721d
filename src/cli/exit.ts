/** `asked` resolves on the first signal to stop, or call of `ask`, even one that came during the start. */
export function exitOnSignals(): { asked: Promise<void>; ask(): void } {
  let ask = (): void => {};
  const asked = new Promise<void>((resolve) => {
    ask = () => resolve();
  });
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, ask);
  return { asked, ask };
}
