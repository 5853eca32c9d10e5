// A make-believe project whose recipes print what real tools do, for looking at the pages.

const esc = (code: number, text: string) => `\x1b[${code}m${text}\x1b[0m`;
const passing = (file: string, tests: number) =>
  ` ${esc(32, "✓")} src/${file}.test.ts ${esc(2, `(${tests} tests)`)} ${esc(32, `${tests * 3 + 4}ms`)}`;

const passed = ["address", "catalog", "currency", "search", "session", "shipping", "stock", "tax"]
  .map((file, i) => passing(file, 3 + ((i * 7) % 19)))
  .join("\n");

const failed = `${passed}
 ${esc(31, "❯")} src/cart.test.ts ${esc(2, "(14 tests |")} ${esc(31, "1 failed")}${esc(2, ")")} 41ms

${esc(31, "───────")}${esc(41, " Failed Tests 1 ")}${esc(31, "───────")}

${esc(41, " FAIL ")} src/cart.test.ts > cart > applies a coupon before tax
${esc(31, "AssertionError: expected 4320 to be 4300 // Object.is equality")}

${esc(32, "- Expected")}
${esc(31, "+ Received")}

${esc(32, "- 4300")}
${esc(31, "+ 4320")}

 ${esc(36, "❯ src/cart.test.ts:58:26")}
     ${esc(90, "57|")}     cart.${esc(34, "apply")}(${esc(32, '"SPRING"')});
     ${esc(90, "58|")}     ${esc(34, "expect")}(cart.total).${esc(34, "toBe")}(${esc(34, "4300")});
     ${esc(90, "  |")}                        ${esc(31, "^")}

 ${esc(2, "Test Files")}  ${esc(31, "1 failed")} | ${esc(32, "8 passed")} (9)
      ${esc(2, "Tests")}  ${esc(31, "1 failed")} | ${esc(32, "100 passed")} (101)
`;

const cartTest = `${"\n".repeat(53)}describe("cart", () => {
  test("applies a coupon before tax", () => {
    const cart = cartWith({ price: 5000, tax: 0.08 });
    cart.apply("SPRING");
    expect(cart.total).toBe(4300);
  });
});
`;

/** `unit` fails if `broken`, and `e2e` waits for `gate`. A `pace` of 1 makes the recipes take seconds. */
export function shop({ broken = false, gate = "", pace = 0 }) {
  const work = (seconds: number) => `@sleep ${(seconds * pace).toFixed(2)}`;
  return {
    "src/cart.test.ts": cartTest,
    "unit.txt": broken ? failed : `${passed}\n`,
    justfile: `
[metadata("ci")]
ci: format lint typecheck unit e2e package

install:
    @printf 'resolving %s%%\\r' 10 40 80 100; printf '\\nadded 412 packages\\n'
    ${work(2.1)}
format: install
    ${work(0.8)}
lint: install
    ${work(3.2)}
typecheck: install
    ${work(4.4)}
build: install
    ${work(2.7)}
unit: build
    ${work(3.5)}
    @cat unit.txt; exit ${broken ? 1 : 0}
[metadata("odu:shard=3")]
e2e: build
    @echo "shard $ODU_SHARD_INDEX of $ODU_SHARD_TOTAL"
    ${work(6)}
    @${gate ? `sh ~/gate ${gate}` : "true"}
package: unit
    ${work(1)}
`,
  };
}
