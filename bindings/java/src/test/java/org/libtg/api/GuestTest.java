package org.libtg.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.util.List;
import javax.management.JMException;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;

/** The JVM needs its signal handlers, and -Xcheck:jni looks at only one of them now and then. */
class GuestTest extends Fixture {
  /** Lines such as "SIGSEGV: crash_handler in libjvm.so, mask=...". */
  private static List<String> signalHandlers() throws JMException {
    var commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
    Object report =
        ManagementFactory.getPlatformMBeanServer().invoke(commands, "vmInfo", null, null);
    return report.toString().lines().filter(line -> line.matches(" *SIG\\w+: .*")).toList();
  }

  @Test
  void theCompilerAndTheDriversLeaveTheHandlersAlone() throws JMException {
    List<String> devices = context.devices().names();
    // scripts/test installs PoCL, whose own LLVM would set handlers, and says so.
    String needed = System.getenv().getOrDefault("TG_TEST_DRIVER", "CPU");
    assertTrue(devices.contains(needed), "there is no " + needed + " among " + devices);
    for (String name : List.of("CPU", needed)) {
      assertValues(floats(1).to(context.device(name)).neg(), -1);
    }

    // Another test may have compiled first, so there is no "before" to compare with.
    List<String> handlers = signalHandlers();
    assertTrue(handlers.stream().anyMatch(line -> line.matches(" *SIGSEGV: .*libjvm.*")));
    assertEquals(List.of(),
        handlers.stream().filter(line -> !line.matches(".*(libjvm|SIG_DFL|SIG_IGN).*")).toList());
  }
}
