<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="1" failures="1" errors="0" time="0.004636128">
    <testsuite name="src/cart.test.ts" timestamp="2027-01-02T18:41:01.745Z" hostname="ci" tests="1" failures="1" errors="0" skipped="0" time="0.004636128">
        <testcase classname="src/cart.test.ts" name="cart &gt; adds up" time="0.004026018">
            <failure message="expected 41 to be 42 // Object.is equality" type="AssertionError">
AssertionError: expected 41 to be 42 // Object.is equality

- Expected
+ Received

- 42
+ 41

 ❯ src/cart.test.ts:4:16
            </failure>
        </testcase>
    </testsuite>
</testsuites>
