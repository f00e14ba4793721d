import pLimit from 'p-limit';

/** A large page takes several times its size until its text has been cut down, so few are in hand at once. */
const twoAtOnce = pLimit(2);

/** Runs `work`, which calls `makeRoom` before it takes in much. The room is its own until it ends. */
export async function withRoom<Result>(work: (makeRoom: () => Promise<void>) => Promise<Result>): Promise<Result> {
  let leave = (): void => {};
  const left = new Promise<void>((resolve) => {
    leave = resolve;
  });
  let entering: Promise<void> | undefined;
  const makeRoom = (): Promise<void> => {
    entering ??= new Promise((enter) => {
      void twoAtOnce(() => {
        enter();
        return left;
      });
    });
    return entering;
  };
  return work(makeRoom).finally(leave);
}
