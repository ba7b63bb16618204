/** The benchmarks: routes, workloads, the paired method and its reports. */
@NullMarked
package dev.pghush.lab.bench;

import org.jspecify.annotations.NullMarked;
