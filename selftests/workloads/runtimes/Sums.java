// SPDX-License-Identifier: GPL-2.0
import java.io.File;
import java.io.IOException;

/** A loop hot enough to be compiled. It follows harness.c's WORKLOAD_HOLD. */
public class Sums {
	static int[] missing;

	static int round() {
		int[] table = new int[4096];
		int sum = 1;
		for (int i = 0; i < 1000000; i++) {
			sum = sum * 31 + table[sum & 4095] + i;
			table[i & 4095] = sum;
		}
		System.gc();
		try {
			// The JVM finds this by a fault, and must know the PC.
			return missing.length;
		} catch (NullPointerException expected) {
			return sum;
		}
	}

	static void repeat(int result) {
		if (round() != result)
			throw new AssertionError("wrong result");
	}

	public static void main(String[] args) throws IOException {
		String hold = System.getenv("WORKLOAD_HOLD");
		int result = round();
		if (hold != null && new File(hold).createNewFile())
			while (new File(hold).exists())
				repeat(result);
		for (int i = 0; i < 5; i++)
			repeat(result);
		System.out.println(result);
	}
}
