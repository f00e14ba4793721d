// V8's defaults spend memory and cores as a browser would. These suit a process on a small server.
import { setFlagsFromString } from 'node:v8';

/** Call it before Errand's modules are loaded. */
export function tuneEngineForStart(): void {
  // V8 would let garbage grow to four times what is in use, and keep it while the bot is idle.
  setFlagsFromString('--heap-growing-percent=50');
  // Nearly all that a start allocates stays in use, which V8 takes as a reason to enlarge its space for new objects.
  setFlagsFromString('--semi-space-growth-factor=1');
  // A turn runs through many functions and loops in none, so deep inlining costs more to compile than it saves.
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=100');
  // Node 20 optimises so early that the compiler takes a third of the CPU. Later versions have no such flag.
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=135000');
  // Little survives a turn, so threads that help to collect it only take memory, and the main thread's core.
  setFlagsFromString('--no-parallel-scavenge');
}

/** Lets the space for new objects grow again, as work needs it. */
export function tuneEngineForWork(): void {
  setFlagsFromString('--semi-space-growth-factor=2');
}
