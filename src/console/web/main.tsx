import { render } from 'preact';
import { App } from './app.tsx';
import { takeToken } from './data/api.ts';
import { followChanges } from './data/live.ts';

takeToken();
followChanges();
render(<App />, document.body);
