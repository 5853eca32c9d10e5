// Times are taken inside the page, so the cost of driving the browser is not in them.

import type { Page } from "@playwright/test";

/** What must be on the page: an element, with this text in it. */
export type Sight = [selector: string, text?: string];

export interface Sample {
  ms: number;
  elements: number;
}

declare const painted: (sight: Sight) => Promise<number>;
declare const marks: { opened?: Promise<number>; acted?: Promise<number>; input: number; longestFrame: number };

// It is text because the TypeScript loader adds calls to its own helpers to a function.
const script = `
  const marks = { input: 0, longestFrame: 0 };
  const painted = ([selector, text = ""]) => new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (![...document.querySelectorAll(selector)].some((element) => element.textContent.includes(text))) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    });
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  });
  Object.assign(window, { marks, painted });
  if (window.name) marks.opened = painted(JSON.parse(window.name));
  for (const type of ["keydown", "input"]) addEventListener(type, (event) => (marks.input = event.timeStamp), true);
  new PerformanceObserver((list) => {
    for (const { duration } of list.getEntries()) marks.longestFrame = Math.max(marks.longestFrame, duration);
  }).observe({ type: "long-animation-frame" });
`;

export const install = (page: Page) => page.addInitScript(script);

const elements = (page: Page) => page.evaluate(() => document.querySelectorAll("*").length);

/** From the start of a navigation to the frame that shows `sight`. */
export async function open(page: Page, url: string, sight: Sight): Promise<Sample> {
  await page.evaluate((name) => Object.assign(window, { name }).name, JSON.stringify(sight));
  await page.goto(url, { waitUntil: "commit" });
  return { ms: (await page.evaluate(() => marks.opened)) as number, elements: await elements(page) };
}

/** From the last key of `act` to the frame that shows `sight`. */
export async function after(page: Page, act: () => Promise<unknown>, sight: Sight): Promise<Sample> {
  await page.evaluate((sight) => void Object.assign(marks, { acted: painted(sight), longestFrame: 0 }), sight);
  await act();
  const ms = await page.evaluate(async () => ((await marks.acted) as number) - marks.input);
  return { ms, elements: await elements(page) };
}

/** The longest frame from `act` until `sight`. Chromium reports none under 50 ms, which then stands for it. */
export async function longestFrame(page: Page, act: () => Promise<unknown>, sight: Sight): Promise<Sample> {
  const sample = await after(page, act, sight);
  await page.waitForTimeout(100); // frames are reported late
  return { ...sample, ms: Math.max(50, await page.evaluate(() => marks.longestFrame)) };
}
