import type { ConfigFile } from '../../config/config.ts';
import { warning } from '../doctor/finding.ts';
import { tell } from './ask.ts';

/** Writes a secret to `.env`, and gives the reference that stands for it in the config. */
export async function keepSecret(config: ConfigFile, variable: string, secret: string): Promise<string> {
  await config.setEnv(variable, secret);
  const inShell = process.env[variable];
  if (inShell && inShell !== secret)
    tell(
      warning(`This shell sets another ${variable}, which wins over .env. Run "unset ${variable}" before you start.`),
    );
  return `\${${variable}}`;
}
