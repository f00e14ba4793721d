// The built page in the system's Chromium, signed in to a world's console.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type BrowserContextOptions, chromium, type Locator, type Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { type ConsoleAddress, linkTo } from '../../src/console/client.ts';
import { perFile } from '../kit/per-file.ts';

export const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .map((dir) => join(dir, 'chromium'))
  .find(existsSync);

/** Without the package a suite is skipped, except in CI, where it fails. */
export const lacksChromium = !executablePath && !process.env.CI;
export const chromiumSuite = 'in Chromium (needs the chromium package)';

const offline = ['--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync'];

const browser = perFile(() => {
  if (!executablePath) throw new Error('Chromium is not on the PATH. Install the chromium package.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', ...offline] });
});

interface PageOptions extends BrowserContextOptions {
  /** What the page logs or throws fails the test, unless it matches this. So does a request to any other site. */
  expectedErrors?: RegExp;
}

export async function openPage(
  api: { address(): Promise<ConsoleAddress> },
  { expectedErrors, ...options }: PageOptions = {},
): Promise<Page> {
  const address = await api.address();
  const context = await (await browser()).newContext({
    viewport: { width: 1280, height: 800 },
    locale: 'en-GB',
    ...options,
  });
  context.setDefaultTimeout(Number(process.env.ERRAND_TEST_PATIENCE_MS ?? 30_000));
  const page = await context.newPage();
  const errors: string[] = [];
  page.on('console', (message) => ['error', 'warning'].includes(message.type()) && errors.push(message.text()));
  page.on('pageerror', (error) => errors.push(String(error)));
  page.on('request', (request) => request.url().includes(address.url) || errors.push(`Fetched ${request.url()}`));
  onTestFinished(async () => {
    await context.close();
    expect(errors.filter((error) => !expectedErrors?.test(error))).toEqual([]);
  });
  await page.goto(linkTo(address));
  return page;
}

/** Resolves once all of the view has loaded. */
export async function visit(page: Page, view: string): Promise<void> {
  await page.getByRole('navigation').getByRole('link', { name: view }).click();
  await page.getByRole('heading', { level: 1, name: view }).waitFor();
  await page.waitForFunction(() => !document.querySelector('main .loading'));
}

type Scope = Page | Locator;

export const region = (scope: Scope, name: string) => scope.getByRole('region', { name, exact: true });
export const press = (scope: Scope, name: string) => scope.getByRole('button', { name, exact: true }).click();
export const sees = (scope: Scope, text: string | RegExp) =>
  scope.getByText(text).filter({ visible: true }).first().waitFor();

export async function write(scope: Scope, text: string): Promise<void> {
  await scope.getByRole('textbox').fill(text);
  await scope.getByRole('textbox').press('Enter');
}

/** Presses a button that asks first, and says yes. */
export async function confirm(scope: Scope, name: string): Promise<void> {
  await press(scope, name);
  await press(scope.getByRole('dialog'), name);
}

/** Whether its middle is on the screen, with nothing over it. */
export const isInView = (target: Locator): Promise<boolean> =>
  target.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
