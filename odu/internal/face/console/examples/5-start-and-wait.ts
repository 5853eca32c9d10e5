// Test the newest checkout, and wait for the verdict
const [last] = (await odu.run_list({ limit: 1 })).rows;
if (!last) throw new Error("There is no run yet: start one with odu run.");
const checkout = `${last.repoRoot}/${last.folder ?? ""}`;
const { sha } = await odu.pipeline_read({ checkout });
const { runId } = await odu.run_start({ checkout, expectedSha: sha, noStrict: true, requestId: `again-${Date.now()}` });
// A wait also answers at its deadline, while the run goes on.
let answer = await odu.run_wait({ runId, settle: true });
while (answer.reason === "still_running") answer = await odu.run_wait({ runId, settle: true });
({ runId, outcome: answer.outcome, failed: answer.failures.map(({ node }) => node) });
