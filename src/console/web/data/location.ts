// Where in the console one is: `#/VIEW` or `#/VIEW/ID`. Links, the back button and bookmarks then just work.
import { Cell } from './cell.ts';

interface Location {
  view: string;
  id?: string;
}

function current(): Location {
  const [, view = '', id] = window.location.hash.split('/');
  // Unlike `decodeURIComponent`, this never throws on a mistyped address.
  return { view, id: new URLSearchParams(`id=${id ?? ''}`).get('id') || undefined };
}

export const here = new Cell(current());
addEventListener('hashchange', () => here.set(current()));

export const linkTo = (view: string, id?: string): string => `#/${view}${id ? `/${encodeURIComponent(id)}` : ''}`;

export const goTo = (view: string, id?: string): void => window.location.assign(linkTo(view, id));
