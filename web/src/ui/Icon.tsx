// Strokes on a 16 by 16 grid.
const icons = {
  brand: "M8 2.2a5.8 5.8 0 1 0 5.8 5.8M6 7.6l2 2 5.2-5.8",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M10.2 2.6v10.8M12.2 4v8",
  keyboard:
    "M2.5 4h11a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1h-11a1 1 0 0 1-1-1V5a1 1 0 0 1 1-1M5 9.5h6M4.5 6.6h.1M8 6.6h.1m3.4 0h.1",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9m3.3 7.8 3.2 3.2",
  branch: "M4.5 2v8.5m0 0a1.7 1.7 0 1 0 .01 0m7-8a1.7 1.7 0 1 0 .01 0M11.5 6c0 3-7 1.5-7 4.5",
  commit: "M8 5.4a2.6 2.6 0 1 0 .01 0M1.5 8h3.9m5.2 0h3.9",
  folder: "M2 4a1 1 0 0 1 1-1h3l1.5 1.8H13a1 1 0 0 1 1 1V12a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1z",
  host: "M2.5 3h11v4.2h-11zM2.5 9h11v4.2h-11zM5 5.1h.1M5 11.1h.1",
  clock: "M8 2a6 6 0 1 0 .01 0M8 5v3.2l2 1.3",
  retry: "M13.3 9a5.4 5.4 0 1 1-1.5-4.8l1.7 1.7m0-3.4v3.4h-3.4",
  play: "M4.5 3v10l8.5-5z",
  stop: "M8 2a6 6 0 1 0 .01 0M6.5 6.5h3v3h-3z",
  plus: "M8 3v10M3 8h10",
  close: "m4 4 8 8m0-8-8 8",
  download: "M8 2.5V10M5.2 7.4 8 10.2l2.8-2.8M2.5 10v2.5a1 1 0 0 0 1 1h9a1 1 0 0 0 1-1V10",
  copy: "M6.5 5.5h6a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1h-6a1 1 0 0 1-1-1v-6a1 1 0 0 1 1-1M2.5 10V3.5a1 1 0 0 1 1-1H10",
  check: "m3.5 8.5 3 3 6-7",
  up: "M8 13V3M4 7l4-4 4 4",
  down: "M8 3v10M4 9l4 4 4-4",
  chevron: "m6 4 4 4-4 4",
};

export type IconName = keyof typeof icons;

export function Icon(props: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={icons[props.name]} />
    </svg>
  );
}
