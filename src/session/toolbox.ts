// Which tools a session has, and how a model's call becomes a checked input for one of them.
import * as z from 'zod';
import type { ToolSpec } from '../model/model.ts';
import { maskDisguised } from '../util/disguises.ts';
import { messageOf, UserError } from '../util/errors.ts';
import type { Json } from '../util/json.ts';
import { nearest } from '../util/nearest.ts';
import type { SessionHooks } from './hooks.ts';
import type { Kernel } from './kernel.ts';
import { callPrompts } from './prompts.ts';
import type { Scope } from './scope.ts';
import type { OpenCall } from './state.ts';
import type { Tool } from './tool.ts';

type Features = readonly SessionHooks[];

export function allTools(features: Features): Tool[] {
  // Every model call comes through here, and `flatMap` is ten times slower.
  return ([] as Tool[]).concat(...features.map((feature) => feature.tools ?? []));
}

export function accessTo(features: Features, scope: Scope, tool: Tool): 'listed' | 'hidden' | 'withdrawn' {
  if (tool.offered?.(scope) === false) return 'withdrawn';
  let access: 'listed' | 'hidden' = 'listed';
  for (const feature of features) {
    const verdict = feature.toolAccess?.(scope, tool);
    if (verdict === 'withdrawn') return verdict;
    access = verdict ?? access;
  }
  return access;
}

export const isListedInFull = ({ group, listedIn }: Tool, { session }: Scope): boolean =>
  !group || listedIn?.includes(session.kind) === true;

/** The tools that pass `test`, and that this session is shown. */
export function listedTools(features: Features, scope: Scope, test: (tool: Tool) => boolean = () => true): Tool[] {
  const judges = features.filter((feature) => feature.toolAccess);
  return allTools(features).filter((tool) => test(tool) && accessTo(judges, scope, tool) === 'listed');
}

/** The tools that a request describes. */
export function listedSpecs(features: Features, scope: Scope): ToolSpec[] {
  return listedTools(features, scope, (tool) => isListedInFull(tool, scope)).map((tool) => specOf(tool, scope));
}

const specs = new WeakMap<Tool, ToolSpec>();
const schemas = new WeakMap<Tool, Json>();

/** The same object for as long as nothing in it changes, so that it is built only once. */
export function specOf(tool: Tool, scope: Scope): ToolSpec {
  const description = typeof tool.description === 'string' ? tool.description : tool.description(scope);
  const parameters =
    typeof tool.parameters === 'function' ? tool.parameters(scope) : (tool.parameters ?? schemaOf(tool));
  const known = specs.get(tool);
  if (known?.description === description && known.parameters === parameters) return known;
  const spec = { name: tool.name, description, parameters };
  specs.set(tool, spec);
  return spec;
}

/** These cost bytes in every request, and the rare call that passes one is told so. */
function dropCeilings({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if ((jsonSchema.maxLength ?? 0) >= 200) delete jsonSchema.maxLength;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
}

function schemaOf(tool: Tool): Json {
  const known = schemas.get(tool);
  if (known) return known;
  const { $schema: _, ...schema } = z.toJSONSchema(tool.input, { io: 'input', override: dropCeilings });
  schemas.set(tool, schema as Json);
  return schema as Json;
}

/** Throws a `UserError` that tells the model what is wrong. */
export function findTool(features: Features, scope: Scope, name: string): Tool {
  const usable = (tool: Tool): boolean => accessTo(features, scope, tool) !== 'withdrawn';
  const tools = allTools(features);
  const found = tools.find((tool) => tool.name === name && usable(tool));
  if (found) return found;
  const names = tools.filter(usable).map((tool) => tool.name);
  throw new UserError(callPrompts.unknownTool(name, nearest(name, names)));
}

export function readCall(
  { features, config }: Pick<Kernel, 'features' | 'config'>,
  scope: Scope,
  { made }: OpenCall,
): { tool: Tool; input: unknown } {
  const read = (name: string, raw: unknown): { tool: Tool; input: unknown } => {
    const tool = findTool(features, scope, name);
    const parsed = tool.input.safeParse(raw);
    if (!parsed.success) throw new UserError(callPrompts.badInput(z.prettifyError(parsed.error), specOf(tool, scope)));
    const forwarded = tool.forward?.(parsed.data);
    if (forwarded) return read(forwarded.name, forwarded.input);
    if (holdsSecret(parsed.data, config.secrets)) throw new UserError(callPrompts.holdsSecret);
    return { tool, input: parsed.data };
  };
  return read(made.name, parseArguments(made.arguments));
}

/** The values are read in a row, since a secret may be spread over several. */
function holdsSecret(input: unknown, secrets: readonly string[]): boolean {
  const keys: string[] = [];
  const values: unknown[] = [];
  JSON.stringify(input, (key, value) => {
    keys.push(key);
    if (typeof value !== 'object') values.push(value);
    return typeof value === 'bigint' ? null : value;
  });
  const text = [...values, ...keys].join('\n');
  return maskDisguised(text, secrets) !== text;
}

export function parseArguments(text: string): unknown {
  try {
    const value = JSON.parse(text.trim() || '{}') ?? {};
    // Many models write null for an optional argument that they mean to leave out.
    const isRecord = typeof value === 'object' && !Array.isArray(value);
    return isRecord ? Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null)) : value;
  } catch (error) {
    throw new UserError(callPrompts.notJson(messageOf(error)));
  }
}
