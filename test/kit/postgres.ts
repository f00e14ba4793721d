// A private PostgreSQL on loopback, from the system's own package.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { numbersAsNumbers } from '../../src/store/postgres-sql.ts';
import { freePort } from './ports.ts';
import { until } from './until.ts';

const versionsDir = '/usr/lib/postgresql';
const binDir = (existsSync(versionsDir) ? readdirSync(versionsDir) : [])
  .sort((a, b) => Number(b) - Number(a))
  .map((version) => join(versionsDir, version, 'bin'))
  .find((dir) => existsSync(join(dir, 'initdb')));

/** Without the package a suite is skipped, except in CI, where it fails. */
export const lacksPostgres = !binDir && !process.env.CI;
export const postgresSuite = 'on PostgreSQL (needs the postgresql package)';

/** PostgreSQL refuses to run as root. */
const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

export async function queryPostgres<Row = Record<string, unknown>>(url: string, text: string): Promise<Row[]> {
  const client = new pg.Client({ connectionString: url, types: numbersAsNumbers }).on('error', () => {});
  try {
    await client.connect();
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

export class PostgresServer {
  #child?: ChildProcess;
  #databases = 0;
  log = '';
  readonly #killOnExit = () => this.#child?.kill('SIGQUIT');

  private constructor(
    readonly dir: string,
    readonly port: number,
    readonly durable: boolean,
  ) {
    process.on('exit', this.#killOnExit);
  }

  /** Unless it is `durable` it never waits for the disk, which only a power cut would show. A `folder` is used again. */
  static async open({ durable = false, folder = '' } = {}): Promise<PostgresServer> {
    if (!binDir) throw new Error('PostgreSQL is not installed. Install the postgresql package.');
    const dir = folder || mkdtempSync(join(durable ? '/var/tmp' : tmpdir(), 'errand-postgres-'));
    if (user) chownSync(dir, user.uid, user.gid);
    const options = ['--username=errand', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync'];
    if (!existsSync(join(dir, 'PG_VERSION')))
      execFileSync(join(binDir, 'initdb'), [...options, dir], { ...user, cwd: dir });
    const server = new PostgresServer(dir, await freePort(), durable);
    await server.start();
    return server;
  }

  url(database: string): string {
    return `postgres://errand@127.0.0.1:${this.port}/${database}`;
  }

  /** Gives the URL of a new, empty database. */
  async createDatabase(): Promise<string> {
    const name = `errand_${++this.#databases}`;
    await queryPostgres(this.url('postgres'), `CREATE DATABASE ${name}`);
    return this.url(name);
  }

  async dropDatabase(url: string): Promise<void> {
    await queryPostgres(this.url('postgres'), `DROP DATABASE ${new URL(url).pathname.slice(1)} WITH (FORCE)`);
  }

  async start(): Promise<void> {
    const settings = {
      port: this.port,
      listen_addresses: '127.0.0.1',
      unix_socket_directories: '',
      fsync: this.durable,
    };
    const args = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
    this.#child = spawn(join(binDir as string, 'postgres'), ['-D', this.dir, ...args], {
      ...user,
      cwd: this.dir,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.#child.stderr?.on('data', (chunk) => {
      this.log += chunk;
    });
    await until(
      () => queryPostgres(this.url('postgres'), 'SELECT').catch(() => undefined),
      () => `PostgreSQL to start:\n${this.log}`,
      30_000,
    );
  }

  /** Stops it as a crash would, so the next start recovers from the log. */
  crash(): Promise<void> {
    return this.stop('SIGQUIT');
  }

  async stop(signal: NodeJS.Signals = 'SIGINT'): Promise<void> {
    const child = this.#child;
    this.#child = undefined;
    if (child?.kill(signal)) await once(child, 'exit');
  }

  async close(): Promise<void> {
    await this.crash();
    process.off('exit', this.#killOnExit);
    rmSync(this.dir, { recursive: true, force: true });
  }
}
