package dev.pghush.core.internal.memory;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.OperatingSystemMXBean;
import dev.pghush.core.internal.Defaults;
import java.lang.management.ManagementFactory;

/**
 * What the process was given, and the share of each part of the relay. docs/limits.md has the sum for a small pod.
 *
 * @param process the limit of the whole process in bytes, such as a container's
 * @param heap the part of it that the Java heap may grow to
 */
public record Memory(long process, long heap) {
    private static final long MIB = 1 << 20;

    /** The least budget for buffered bytes. */
    public static final long MIN_BUFFERS = MIB;

    /** More than this makes no session faster. */
    private static final long AMPLE_BUFFERS = 256 * MIB;

    /** Classes, compiled code, the compiler's work space and thread stacks, with a margin for the system's own needs. */
    private static final long JVM = 56 * MIB;

    /** A loop has buffers, a stack and tables of its own, and makes garbage. */
    private static final long MEMORY_FOR_EACH_LOOP = 40 * MIB;

    private static final int MAX_LOOPS = 8;

    /** In less than this, two loops would each get smaller tables of statements and sites than one loop does. */
    private static final long AMPLE_FOR_TWO_LOOPS = 512 * MIB;

    /** This process's. The JVM knows a container's limit, and {@code -XX:MaxRAM} can lower it. */
    public static Memory ofThisProcess() {
        long heap = Runtime.getRuntime().maxMemory();
        if (!(ManagementFactory.getOperatingSystemMXBean() instanceof OperatingSystemMXBean system)) {
            return new Memory(3 * heap, heap);
        }
        return new Memory(Math.min(system.getTotalMemorySize(), maxRam()), heap);
    }

    /**
     * How many event loops to run: half of the cores, since a proxy usually shares them with what it serves. Two cores
     * with ample memory get two, or every session would wait whenever the system gives the one loop's core to a backend.
     */
    public int loops(int cores) {
        int least = process >= AMPLE_FOR_TWO_LOOPS ? Math.min(cores, 2) : 1;
        int wanted = Math.min(MAX_LOOPS, Math.max(cores / 2, least));
        return (int) Math.max(1, Math.min(wanted, process / MEMORY_FOR_EACH_LOOP));
    }

    /** The size of the {@link Budget}. A wish, which is 0 if there is none, is met as far as the memory allows. */
    public long buffers(long wanted) {
        return Math.max(MIN_BUFFERS, wanted > 0 ? Math.min(wanted, heap / 3) : Math.min(AMPLE_BUFFERS, heap / 5));
    }

    /** What all connections together may weigh, beside a budget of this size. */
    public Weight connections(long buffers) {
        // Someone who gives the heap nearly everything still gets as many sessions as a small pod does.
        return new Weight(heap * 3 / 10, Math.max(process / 8, process - heap - JVM - buffers));
    }

    /** How much of a notice rules may see. Each loop decodes that much, in several fields. */
    public int noticeHead(int wanted, int loops) {
        return (int) Math.min(wanted, Math.max(Defaults.NOTICE_INSPECT, heap / loops / 64));
    }

    private static long maxRam() {
        try {
            HotSpotDiagnosticMXBean flags = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
            long bytes = Long.parseLong(flags.getVMOption("MaxRAM").getValue());
            return bytes > 0 ? bytes : Long.MAX_VALUE;
        } catch (IllegalArgumentException noSuchFlag) {
            return Long.MAX_VALUE;
        }
    }
}
