import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { after } from "node:test";

/** Starts the server that `check` built on a free loopback port, until the file's tests end. Returns its URL. */
export function startServer(...flags: string[]): Promise<string> {
  const server = spawn("generated/server", ["-addr", "127.0.0.1:0", ...flags], { env: {}, stdio: ["ignore", "pipe", "pipe"] });
  after(() => server.kill());
  return new Promise((resolve, reject) => {
    let log = "";
    for (const input of [server.stdout, server.stderr]) {
      createInterface({ input }).on("line", (line) => {
        log += `${line}\n`;
        if (line.includes('"listening"')) resolve(`http://${JSON.parse(line).addr}`);
      });
    }
    server.on("error", reject).on("close", () => reject(new Error(`the server stopped:\n${log}`)));
  });
}
