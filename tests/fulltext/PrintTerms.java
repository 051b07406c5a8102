import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.tokenattributes.*;
import org.neo4j.graphdb.schema.AnalyzerProvider;

/** For each line "analyzer TAB text", prints what Neo4j's analyzer of that name gives: "position term TAB ...". */
public class PrintTerms {
    public static void main(String[] arguments) throws IOException {
        Map<String, Analyzer> analyzers = new HashMap<>();
        for (var provider : ServiceLoader.load(AnalyzerProvider.class)) {
            analyzers.put(provider.getName(), provider.createAnalyzer());
        }
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        try (var output = new PrintWriter(System.out, false, StandardCharsets.UTF_8)) {
            for (String line; (line = input.readLine()) != null; output.print('\n')) {
                String[] parts = line.split("\t", 2);
                try (var stream = analyzers.get(parts[0]).tokenStream("text", parts[1])) {
                    var term = stream.addAttribute(CharTermAttribute.class);
                    var step = stream.addAttribute(PositionIncrementAttribute.class);
                    stream.reset();
                    for (int position = -1; stream.incrementToken(); ) {
                        position += step.getPositionIncrement();
                        output.print(position + " " + term + "\t");
                    }
                    stream.end();
                }
            }
        }
    }
}
