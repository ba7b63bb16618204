/** Load, faults and bad input, beside a workload whose answers are checked. */
@NullMarked
package dev.pghush.lab.soak;

import org.jspecify.annotations.NullMarked;
