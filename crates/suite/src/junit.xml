<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="latchproof">
{%- for suite in suites %}
  <testsuite name="{{ suite.model }}" tests="{{ suite.cases|length }}" failures="{{ suite.failures }}" errors="{{ suite.errors }}" skipped="{{ suite.skipped }}" time="{{ suite.seconds }}">
  {%- for name, element in suite.cases %}
    <testcase classname="{{ suite.model }}" name="{{ name }}">{% if element %}<{{ element.tag }} message="{{ element.message }}"/>{% endif %}</testcase>
  {%- endfor %}
  </testsuite>
{%- endfor %}
</testsuites>
