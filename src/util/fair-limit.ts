// Limits how much heavy work runs at once, so that nobody can hold up the others by asking for a lot.
import pLimit from 'p-limit';

/** Whom a job is for. */
export interface Requester {
  id: string;
  isOwner?: boolean;
}

const ownersPlaces = 2;

/** Members take turns at `size` places, and none may hold them all. Owners have places of their own. */
export function fairLimit(size: number): <T>(requester: Requester, job: () => Promise<T>) => Promise<T> {
  const [owners, members] = [pLimit(ownersPlaces), pLimit(size)];
  const lines = new Map<string, { limit: ReturnType<typeof pLimit>; jobs: number }>();
  return ({ id, isOwner }, job) => {
    if (isOwner) return owners(job);
    const line = lines.get(id) ?? { limit: pLimit(size - 1), jobs: 0 };
    lines.set(id, line);
    line.jobs++;
    return line.limit(() => members(job)).finally(() => --line.jobs === 0 && lines.delete(id));
  };
}
