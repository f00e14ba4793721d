/** `asked` resolves at the first stop signal or call of `ask`, even one that comes while Errand is starting. */
export function exitOnSignals(): { asked: Promise<void>; ask(): void } {
  let ask = (): void => {};
  const asked = new Promise<void>((resolve) => {
    ask = () => resolve();
  });
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, ask);
  return { asked, ask };
}
