// Two hosts and the cable between them. This process is one host, and must be in a network namespace of its own.
import { type ChildProcess, execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';

/** Why the namespaces cannot be made here, if they cannot. */
export function whyNoNetwork(): string | undefined {
  const probe = 'ip link add name near type veth peer name far && nft add table inet probe';
  if (spawnSync('unshare', ['--net', 'sh', '-c', probe]).status === 0) return undefined;
  return 'needs root on Linux, and the iproute2 and nftables packages';
}

const ip = (commands: string[], wrapper: string[] = []): void => {
  const [command, ...args] = [...wrapper, 'ip', '-batch', '-'];
  execFileSync(command as string, args, { input: commands.join('\n') });
};

const nft = (rules: string): void => void execFileSync('nft', [rules]);

/** The far host reaches this one as 127.0.0.1, so the servers and the config need no other address. */
export class FarHost {
  static readonly address = '127.0.0.2';
  /** Runs a command on the far host. */
  readonly wrapper: string[];

  private constructor(readonly holder: ChildProcess) {
    this.wrapper = ['nsenter', `--net=/proc/${holder.pid}/ns/net`];
  }

  /** Call it before any server listens. */
  static async open(): Promise<FarHost> {
    const linksUp = execFileSync('ip', ['link', 'show', 'up']);
    if (linksUp.length > 0) throw new Error('This changes the network, so run it under "unshare --net".');
    const allowLoopback = '/proc/sys/net/ipv4/conf/all/route_localnet';
    // The namespace lasts as long as this `cat`, which ends with this process at the latest.
    const holder = spawn('unshare', ['--net', 'sh', '-c', `echo 1 > ${allowLoopback}; echo ready; exec cat`]);
    await once(holder.stdout, 'data');
    const host = new FarHost(holder);
    writeFileSync(allowLoopback, '1');
    ip([
      'link set lo up',
      'address del 127.0.0.1/8 dev lo',
      'address add 127.0.0.1/32 dev lo',
      `link add name near type veth peer name far netns ${holder.pid}`,
      'link set near up',
      `route add ${FarHost.address} dev near src 127.0.0.1`,
    ]);
    ip(
      [`address add ${FarHost.address}/32 dev far scope global`, 'link set far up', 'route add 127.0.0.1 dev far'],
      host.wrapper,
    );
    return host;
  }

  /** Drops every packet between the far host and one port of this one. Neither side is told. */
  cutOff(port: number): void {
    nft(`table inet cut {
      chain in { type filter hook input priority 0; iifname near tcp dport ${port} drop; }
      chain out { type filter hook output priority 0; oifname near tcp sport ${port} drop; }
    }`);
  }

  heal(): void {
    nft('delete table inet cut');
  }

  close(): void {
    this.holder.kill();
  }
}
