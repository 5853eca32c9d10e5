// Retry every run that lost its host
const { rows } = await odu.run_list({ limit: 1000 });
const retriedBefore = new Set(rows.map((run) => run.parentRunId));
const report = [];
for (const { runId, state, counts } of rows) {
  if (retriedBefore.has(runId)) continue;
  // Either its coordinator died, or a host went away under a recipe, which makes that attempt errored.
  const nodes = state === "settled" && counts.errored > 0 ? (await odu.nodes.get({ runId })).nodes : [];
  const cut = nodes.some((node) => node.kind !== "setup" && node.attempts.some(({ status }) => status === "errored"));
  if (state !== "owner_lost" && !cut) continue;
  try {
    const retry = await odu.run_retry({ runId, requestId: `lost-host-${runId}` });
    report.push({ runId, retry: retry.effectiveRun });
  } catch (refusal) {
    report.push({ runId, refused: refusal.message });
  }
}
report;
