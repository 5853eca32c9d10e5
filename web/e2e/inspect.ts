import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";

/** Checks what is on show with axe, in both themes, and that it fits a phone. */
export async function inspect(page: Page, name: string) {
  for (const [colorScheme, width] of [
    ["light", 1280],
    ["dark", 375],
  ] as const) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    const { violations } = await new AxeBuilder({ page })
      .setLegacyMode()
      .options({ resultTypes: ["violations"] })
      .analyze();
    const faults = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.failureSummary} ${node.html}`),
    );
    expect.soft(faults, `${name}, ${colorScheme}`).toEqual([]);
  }
  expect.soft(await page.evaluate(overflowing), `${name} at 375 px`).toEqual([]);
  await page.setViewportSize({ width: 1280, height: 800 });
}

// Text may be cut with an ellipsis, and three strips scroll sideways on purpose.
function overflowing() {
  return [...document.querySelectorAll("body *")]
    .filter((element) => !element.parentElement?.closest(".clip, .graph, .examples, .segments"))
    .filter((element) => element.getBoundingClientRect().right > innerWidth + 0.5)
    .map((element) => element.outerHTML.slice(0, 120));
}
