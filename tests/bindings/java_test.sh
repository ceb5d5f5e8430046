#!/usr/bin/env bash
set -euo pipefail
here=$PWD/tests/bindings
cd "$TEST_TMPDIR"
"$here/write_models"

# Without an OpenCL platform, a session that asks for the GPU falls back.
export LC_ALL=C.UTF-8 OCL_ICD_VENDORS=/dev/null
/usr/lib/jvm/default-java/bin/java -Xcheck:jni -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
  -cp "$here/java_tests.jar" -Djava.library.path="$here/with_bitmaps" \
  --add-opens=java.base/java.io=ALL-UNNAMED tests.Checks 2>&1 | tee log
# The checker only prints some of its findings.
! grep -qi warning log
