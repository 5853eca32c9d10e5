// Retry every run that lost its host
const { rows } = await odu.run_list({ limit: 1000 });
const retriedBefore = new Set(rows.map((run) => run.parentRunId));
const report = [];
for (const { runId, state, counts } of rows) {
  if (retriedBefore.has(runId)) continue;
  // Either the machine that coordinated it went down, or the link to a lane's host broke.
  const nodes = state === "settled" && counts.errored > 0 ? (await odu.nodes.get({ runId })).nodes : [];
  const cut = nodes.some((node) => /the link to \S+ was lost|worker died/.test(node.failure?.excerpt ?? ""));
  if (state !== "owner_lost" && !cut) continue;
  try {
    const retry = await odu.run_retry({ runId, requestId: `lost-host-${runId}` });
    report.push({ runId, retry: retry.effectiveRun });
  } catch (refusal) {
    report.push({ runId, refused: refusal.message });
  }
}
report;
