import { render } from 'preact';
import { takeToken } from './data/api.ts';
import { followChanges } from './data/changes.ts';
import { App } from './shell/app.tsx';

takeToken();
followChanges();
render(<App />, document.body);
