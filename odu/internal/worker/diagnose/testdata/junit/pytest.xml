<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="1" skipped="0" tests="2" time="0.014" timestamp="2027-01-02T18:41:01.227234+00:00" hostname="ci"><testcase classname="tests.test_cart" name="test_total" time="0.000"><failure message="assert 41 == 42">def test_total():
&gt;       assert 41 == 42
E       assert 41 == 42

tests/test_cart.py:2: AssertionError</failure></testcase><testcase classname="tests.test_cart" name="test_ok" time="0.000" /></testsuite></testsuites>