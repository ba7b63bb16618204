package dev.pghush.core.transport;

import dev.pghush.core.internal.memory.Budget;

/** The former name of the runtime, until its last caller has moved. This is no API. */
public final class ProxyRuntime extends dev.pghush.core.internal.transport.ProxyRuntime {
    /** Starts the loops. */
    public ProxyRuntime(
            Transport wanted, int threads, Budget budget, int inspectBytes, int labelSets, boolean sharedPorts) {
        super(wanted, threads, budget, inspectBytes, labelSets, sharedPorts);
    }
}
