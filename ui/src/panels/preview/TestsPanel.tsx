import { ListChecks, Trash2 } from 'lucide-react';
import { attempt, Badge, Button, EmptyState, IconButton } from '../../controls';
import { plural } from '../../design/format';
import { Loaded } from '../../forms/Loaded';
import { useQuery } from '../../forms/query';
import { useSession } from '../../session/context';
import { useFlow } from '../../session/flow';
import { showPreview } from '../../session/preview';
import { Diff } from '../content/Diff';
import { deleteTest, updateTest } from './savedTests';

/** Runs again after each edit. */
export function TestsPanel() {
  const session = useSession();
  const pulse = useFlow((view) => `${view.revision} ${view.parameter_set}`);
  const run = useQuery('tests', () => session.api.postTestsRun(), { pulse });
  return (
    <Loaded query={run} what="the results">
      {(results) =>
        results.length === 0 ? (
          <EmptyState icon={ListChecks} title="This flow has no tests">
            Try a sample under Preview, and save it as a test.
          </EmptyState>
        ) : (
          <>
            <div className="row toolbar">
              <span className="grow muted small" role="status">
                {results.filter(({ differences }) => differences.length === 0).length} of{' '}
                {plural(results.length, 'test')} passed
              </span>
              <Button small onClick={run.reload}>
                Run again
              </Button>
            </div>
            <ul className="scroll stack tight" aria-label="Tests">
              {results.map(({ case: sample, differences }, index) => (
                <li key={index} className="stack tight">
                  <div className="row">
                    {differences.length > 0 ? <Badge tone="danger">Failed</Badge> : <Badge tone="ok">Passed</Badge>}
                    <span className="grow truncate">{sample.name}</span>
                    {differences.length > 0 && (
                      <Button small onClick={() => attempt(updateTest(session, sample).then(run.reload))}>
                        Accept these results…
                      </Button>
                    )}
                    <Button small variant="quiet" onClick={() => showPreview(session, sample)}>
                      Open in Preview
                    </Button>
                    <IconButton
                      small
                      variant="quiet"
                      icon={Trash2}
                      label={`Delete ${sample.name}`}
                      onClick={() => attempt(deleteTest(session, sample).then(run.reload))}
                    />
                  </div>
                  {differences.length > 0 && <Diff text={differences.join('\n')} />}
                </li>
              ))}
            </ul>
          </>
        )
      }
    </Loaded>
  );
}
