import * as z from 'zod';
import type { Scope } from '../../session/scope.ts';
import { enabled } from '../settings.ts';

export const isEnabled = ({ settings }: Scope): boolean => settings.get(enabled);

/** These tools act only through their effects, so each is safe to run again. */
export const grouped = {
  group: { name: 'subtasks', summary: 'check, wait for, message, stop' },
  repeatable: true,
  offered: isEnabled,
} as const;

export const id = z.string().trim().min(1).max(100);
