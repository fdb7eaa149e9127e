#!/usr/bin/env bash
# Installs the committed package in each supported way, outside the checkout, and runs a graph through real Pi with
# each. It needs the npm registry, and is run as `npm run check:installs`, which puts Node 24 and Pi on the PATH.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
servers=()
trap 'kill "${servers[@]}" 2>/dev/null; rm -rf "$work"' EXIT
export PI_CODING_AGENT_DIR="$work/agent" XDG_CACHE_HOME="$work/cache"
unset GRAPHLOG_HOME
mkdir -p "$PI_CODING_AGENT_DIR" "$work/project"
cd "$work/project"

git clone --quiet "$root" "$work/git/owner/pi-graphlog"
echo '[{"text": "A reply from the model."}]' >rules.json
node "$root/tools/mock-model.mjs" --rules rules.json --models-json "$PI_CODING_AGENT_DIR/models.json" >mock.url &
servers+=($!)
cat >graph.json <<'GRAPH'
{
  "schemaVersion": 2, "name": "hello", "entry": "ask", "limits": {"maxSteps": 2}, "policy": {"allowNonInteractive": true},
  "nodes": {
    "ask": {"type": "agent", "prompt": "{{input.task}}", "readOnly": true, "model": "mock/small"},
    "keep": {"type": "set", "assign": [{"path": "result", "from": "outputs.ask"}]}
  },
  "edges": [{"from": "ask", "to": "keep"}]
}
GRAPH
cat >hello.graph.ts <<'GRAPH'
import { graph } from "pi-graphlog";
import { Type } from "typebox";

export default graph("hello", { input: Type.Object({ task: Type.String() }), model: "mock/small" })
  .agent("ask", { prompt: ({ input }) => input.task })
  .step("keep", ({ ask }) => ({ result: ask }));
GRAPH

runs_graph() {
	local way=$1 output
	shift
	output=$(PI_OFFLINE=1 "$@" </dev/null)
	grep -q 'result: A reply from the model.' <<<"$output" || { echo "$way failed: $output" >&2; exit 1; }
	echo "ok: $way"
}

tarball=$(cd "$work/git/owner/pi-graphlog" && npm pack --silent --pack-destination "$work")
echo '{"private": true}' >package.json
npm install --silent "$work/$tarball"
runs_graph "a tarball" node_modules/.bin/graphlog run graph.json hi
runs_graph "its library" node --input-type=module -e \
	'console.log("result:", (await (await import("pi-graphlog")).status("last")).result.result)'
runs_graph "an agent from its library" node --input-type=module -e '
	import { graph, run } from "pi-graphlog";
	const hello = graph("hello").agent("ask", { prompt: "Hello", model: "mock/small" });
	console.log("result:", (await run(hello, { input: { task: "hi" } })).result)'
# The fixture has wrongly typed chains under @ts-expect-error, so it fails if any of them is accepted.
cp "$root/test/fixtures/builder/typed.ts" typed.mts
tsc --strict --module nodenext --noEmit typed.mts
echo "ok: its types"
rm -rf node_modules package*.json

npm install --silent --global --prefix "$work/global" "git+file://$work/git/owner/pi-graphlog"
runs_graph "npm install --global from git" "$work/global/bin/graphlog" run graph.json hi
runs_graph "a TypeScript graph, with no package in the project" "$work/global/bin/graphlog" run hello.graph.ts hi

port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => console.log(`${s.address().port}`) ?? s.close())')
"$(git --exec-path)/git-daemon" --listen=127.0.0.1 --port="$port" --base-path="$work/git" --export-all &
servers+=($!)
for _ in {1..100}; do git ls-remote "git://127.0.0.1:$port/owner/pi-graphlog" &>/dev/null && break || sleep 0.1; done
PI_OFFLINE=1 pi install "git:git://127.0.0.1:$port/owner/pi-graphlog" >install.log 2>&1 || { cat install.log >&2; exit 1; }
runs_graph "pi install" pi --model mock/small -p "/graph run graph.json hi"
runs_graph "a TypeScript graph in Pi" pi --model mock/small -p "/graph run hello.graph.ts hi"
