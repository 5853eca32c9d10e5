// A real sshd on loopback, to which every host name leads.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { which } from "./programs.ts";
import type { World } from "./world.ts";

/** Puts an ssh for it on the world's PATH, and returns the function that stops it. */
export async function startSshd(world: World): Promise<() => void> {
  const folder = join(world.home, "sshd");
  const home = join(folder, "home");
  mkdirSync(home, { recursive: true });
  if (process.getuid?.() === 0) mkdirSync("/run/sshd", { recursive: true }); // its service would make this
  for (const key of ["host", "id"])
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", join(folder, key)]);

  // One sshd for each connection, as inetd would start it.
  const server = createServer({ pauseOnConnect: true }, (socket) => {
    const sshd = spawn(which("sshd"), ["-i", "-f", join(folder, "sshd_config")], { stdio: [socket, socket, "ignore"] });
    sshd.on("exit", () => socket.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  world.write(folder, {
    known_hosts: `machine ${readFileSync(join(folder, "host.pub"), "utf8")}`,
    "home/.profile": `export PATH='${process.env.PATH}'\n`,
    sshd_config: `HostKey ${folder}/host
      AuthorizedKeysFile ${folder}/id.pub
      StrictModes no
      UsePAM no
      PermitUserRC no
      PasswordAuthentication no
      SetEnv "HOME=${home}" "PATH=${process.env.PATH}" "ODU_LEASE_LOCK=${folder}/lease"\n`,
    ssh_config: `HostName 127.0.0.1
      Port ${(server.address() as AddressInfo).port}
      HostKeyAlias machine
      UserKnownHostsFile ${folder}/known_hosts
      IdentityFile ${folder}/id
      IdentitiesOnly yes
      IdentityAgent none\n`,
  });
  world.write(world.home, { "bin/ssh": `#!/bin/sh\nexec '${which("ssh")}' -F '${folder}/ssh_config' "$@"\n` });
  chmodSync(join(world.home, "bin/ssh"), 0o755);
  return () => server.close();
}
