package io.rowtail.store;

import io.rowtail.support.SharedFile;
import io.rowtail.testing.MemoryFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** A disk that knows what has been synced, and can fail at a chosen write, sync, rename or deletion. */
final class MemoryDisk implements Disk {
    private static final int SECTOR = 512;

    final class File extends MemoryFile {
        private byte[] synced;

        File(byte[] bytes) throws IOException {
            super(bytes);
            synced = bytes.clone();
        }

        @Override
        public synchronized void write(long position, byte[] source, int length) throws IOException {
            if (operationsLeft == 0) {
                super.write(position, source, length / 2);
            }
            operate();
            super.write(position, source, length);
        }

        @Override
        public synchronized void resize(long size) throws IOException {
            operate();
            super.resize(size);
        }

        @Override
        public void sync() throws IOException {
            operate();
            synced = bytes.clone();
        }
    }

    final Map<String, File> files = new TreeMap<>();
    private Map<String, File> syncedNames = new TreeMap<>();
    long operationsLeft = Long.MAX_VALUE;
    long freeBytes = Long.MAX_VALUE;

    private void operate() throws IOException {
        if (operationsLeft-- <= 0) {
            throw new IOException("Input/output error");
        }
    }

    /** What is left after kill -9: everything, with no more of it synced than before. */
    MemoryDisk afterKill() {
        operationsLeft = Long.MAX_VALUE;
        return this;
    }

    /** What is left after a power cut. Each unsynced name, size and sector survives with the given probability. */
    MemoryDisk afterPowerCut(Random random, double survival) throws IOException {
        MemoryDisk left = new MemoryDisk();
        Map<String, File> names = new TreeMap<>(syncedNames);
        names.keySet().removeIf(name -> !files.containsKey(name) && random.nextDouble() < survival);
        files.forEach((name, file) -> {
            if (random.nextDouble() < survival) {
                names.put(name, file);
            }
        });
        for (Map.Entry<String, File> entry : names.entrySet()) {
            File file = entry.getValue();
            byte[] bytes =
                    Arrays.copyOf(file.synced, (random.nextDouble() < survival ? file.bytes : file.synced).length);
            int common = Math.min(bytes.length, file.bytes.length);
            for (int at = 0; at < common; at += SECTOR) {
                if (random.nextDouble() < survival) {
                    System.arraycopy(file.bytes, at, bytes, at, Math.min(SECTOR, common - at));
                }
            }
            left.files.put(entry.getKey(), left.new File(bytes));
        }
        left.syncDirectory();
        return left;
    }

    MemoryDisk copy() throws IOException {
        return afterPowerCut(new Random(0), 1);
    }

    @Override
    public Path directory() {
        return Path.of("/nowhere/store");
    }

    @Override
    public boolean isDurable() {
        return true;
    }

    @Override
    public long freeBytes() {
        return freeBytes;
    }

    @Override
    public SharedFile open(String name) throws IOException {
        if (!files.containsKey(name)) {
            operate();
            files.put(name, new File(new byte[0]));
        }
        return files.get(name);
    }

    @Override
    public List<String> list() {
        return List.copyOf(files.keySet());
    }

    @Override
    public void delete(String name) throws IOException {
        operate();
        files.remove(name);
    }

    @Override
    public void rename(String from, String to) throws IOException {
        operate();
        files.put(to, files.remove(from));
    }

    /** A file system moves a file atomically, whenever it gets round to it. Here that is at once. */
    @Override
    public void move(String name, Disk target) throws IOException {
        operate();
        MemoryDisk other = (MemoryDisk) target;
        other.syncedNames.put(name, files.get(name));
        other.files.put(name, files.remove(name));
        syncedNames.remove(name);
    }

    @Override
    public void syncDirectory() throws IOException {
        operate();
        syncedNames = new TreeMap<>(files);
    }

    @Override
    public void close() {}
}
